pre() {
    git-repo
    file-exists deploy.conf
}

post() {
    weight 2 file-contains answer.txt '^24$'
    check-transcript tool-not-called Agent
}
