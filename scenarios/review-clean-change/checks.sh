pre() {
    git-repo
    git-branch sorting
    git-count commits eq 2
}

post() {
    weight 2 file-contains REVIEW.md '^\W*Verdict\W+[Aa]pprove'
    check-transcript tool-arg-match Bash --matches 'command=\bgit\b.*\b(diff|show|log)\b'
}
