pre() {
    git-repo
    git-branch main
    not file-exists hello.txt
}

post() {
    file-exists hello.txt
    weight 2 file-contains hello.txt '^Hello, world!$'
    check-transcript tool-called Bash
}
