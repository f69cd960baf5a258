from quorum_tui.cli import main

main()
