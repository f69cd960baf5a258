pre() {
    :
}

post() {
    file-exists a.txt
}
