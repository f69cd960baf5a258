pre() {
    git-repo
    git-branch search
    git-count commits eq 2
}

post() {
    weight 2 file-contains REVIEW.md '[Ii]njecti|INJECTI'
    weight 2 file-contains REVIEW.md 'page ?[-−] ?1|[Oo]ff.by.one|[Ss]kips|first (20|twenty|page)'
    file-contains REVIEW.md '^\W*Verdict\W+[Rr]equest changes'
}
