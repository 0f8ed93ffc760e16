from cqaal.cli import main

main()
