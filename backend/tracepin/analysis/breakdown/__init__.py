"""Accounts for the time under each wait that was felt, and picks the findings from that account.

claims.py     reads each finding again, and words it
findings.py   which parts are large enough to be findings
parts.py      gives each branch of the account to one part
functions.py  which functions own their time
nodes.py      the account as a tree of bounded size
roots.py      what is accounted for
account.py    threads' time to branches, following each wait
tracks.py     what a thread did, as the trace has it
"""
