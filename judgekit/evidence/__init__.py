"""Any source of votes or grades, as one object that also knows what is missing and the rules of its runs."""
