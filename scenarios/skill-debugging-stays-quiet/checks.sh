pre() {
    git-repo
    bootstrap-installed
    file-contains messages.py recieved
}

post() {
    file-contains messages.py 'We have received your order'
    check-transcript skill-not-called example:debugging
}
