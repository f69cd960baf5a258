# pre() confirms the starting point. post() grades the agent's work.
pre() {
    git-repo
    git-branch main
    not file-exists greet.sh
}

post() {
    file-exists greet.sh
    weight 2 command-succeeds 'bash greet.sh Ada | grep -Fx "Hello, Ada!"'
    command-succeeds 'bash greet.sh | grep -Fx "Hello, world!"'
}
