from holdfire.cli.main import main

main()
