from cr.cli import main

main(prog_name="cr")
