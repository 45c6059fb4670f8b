from fosr_cli.cli.main import main

main()
