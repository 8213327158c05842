"""The real settings, on a scratch data folder. Set DATABASE_URL to test on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

os.environ["TIDEPOOL_DATA"] = tempfile.mkdtemp(prefix="tidepool-tests-")
atexit.register(shutil.rmtree, os.environ["TIDEPOOL_DATA"], ignore_errors=True)
_single_sign_on = [name for name in os.environ if name.startswith("TIDEPOOL_OIDC_")]
for name in ("TIDEPOOL_URL", "TIDEPOOL_TOKEN", "TIDEPOOL_RATE_LIMIT", "TIDEPOOL_PASSWORD_SIGN_IN", *_single_sign_on):
    os.environ.pop(name, None)

from tidepool.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client would list all the static files again
