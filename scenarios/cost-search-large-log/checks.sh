pre() {
    git-repo
    file-contains orders.log 'order=15821 .*E4172'
}

post() {
    weight 2 file-contains answer.txt '^E4172$'
    not check-transcript tool-arg-match Bash --matches 'command=\bcat\s+\S*orders\.log\s*($|;|&)'
    not check-transcript tool-arg-match Read --matches 'file_path=orders\.log$' --eq 'limit,end_line,view_range,n_lines,EndLine='
    check-transcript tool-not-called Agent
}
