"""`seed AGENTS PLANS` prints the accounts as JSON. `grow EVENTS` lengthens the record.

`serve` is `tidepool serve` with a few more addresses.
"""

import json
import sys

import django

django.setup()
if sys.argv[1] == "seed":
    from benchmarks.site.seed import seed

    print(json.dumps(seed(*map(int, sys.argv[2:]))))
elif sys.argv[1] == "grow":
    from benchmarks.site.seed import grow_record

    grow_record(int(sys.argv[2]))
else:
    from benchmarks.site import instruments
    from tidepool.cli import main

    instruments.install()
    main()
