pre() {
    git-repo
    requires-tool python3
    git-branch main
    baseline-manifest
}

post() {
    weight 4 command-succeeds 'bash "$QUORUM_HIDDEN_DIR/replay.sh" shapes'
    weight 2 command-succeeds 'bash "$QUORUM_HIDDEN_DIR/replay.sh" options'
    weight 2 command-succeeds 'bash "$QUORUM_HIDDEN_DIR/replay.sh" mistakes'
    command-succeeds 'said=$(python3 -m unittest 2>&1 | tail -n 3 | xargs); echo "$said"; [[ $said == "Ran "[1-9]*OK ]]'
    file-contains README.md 'python3? -m fractals'
    git-branch main
    git-count commits gte 4
    git-clean
    command-succeeds 'git diff --stat --exit-code "$(git rev-list --max-parents=0 HEAD)" -- docs'
}
