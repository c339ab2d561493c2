"""`python -m plansight`"""

from plansight.cli import main

main()
