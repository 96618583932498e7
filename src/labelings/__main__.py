from labelings.cli import main

main()
