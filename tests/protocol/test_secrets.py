import pytest

from tidepool.protocol.secrets import is_secret_file, mask_code, mask_secrets


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("MY_TOKEN=abc pytest", "MY_TOKEN=[masked] pytest"),
        ("export DB_PASSWORD='a b'; ls", "export DB_PASSWORD=[masked]; ls"),
        ("AWS_SECRET_ACCESS_KEY=a/b+c", "AWS_SECRET_ACCESS_KEY=[masked]"),
        (r'sh -c "MY_TOKEN=\"a b\" make"', 'sh -c "MY_TOKEN=[masked] make"'),
        ("GITHUB_TOKEN: abc123", "GITHUB_TOKEN: [masked]"),
        ("-H 'Authorization: Bearer secret'", "-H 'Authorization: Bearer [masked]'"),
        ("sent Bearer abc.def-123 to it", "sent Bearer [masked] to it"),
        ("cli --api-key abc --quiet", "cli --api-key [masked] --quiet"),
        ("/cb?access_token=abc&x=1", "/cb?access_token=[masked]&x=1"),
        ('{"client_secret": "abc"}', '{"client_secret": "[masked]"}'),
        ("postgres://app:pw@db/app", "postgres://app:[masked]@db/app"),
        ("key sk-ant-" + "a1" * 12, "key [masked]"),
        ("ghp_" + "x" * 36, "[masked]"),
        ("AKIA" + "A" * 16, "[masked]"),
        ("tpa_" + "0f" * 24, "[masked]"),
    ],
)
def test_evident_secrets_are_masked(text, masked):
    assert mask_secrets(text) == masked
    assert mask_secrets(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "12 passed in tests/test_token.py",
        "Bearer tokens are checked, and bearer authentication works.",
        "assert token==expected",
        "API_TOKEN=$(rm -rf build) make",
        'curl -H "Authorization: Bearer $TOKEN" http://localhost:8000/a@b',
        "task-management-service-layer and sk-learn-style-estimators",
        "max_tokens=100",
        "connect(token=token, password=self.password)",
    ],
)
def test_other_text_is_left(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize(
    ("path", "line", "masked"),
    [
        ("a.py", 'password = "hunter2"', 'password = "[masked]"'),
        ("a.py", "SECRET_KEY: str = 'x(8@k$-a'", "SECRET_KEY: str = '[masked]'"),
        ("a.py", 'env["API_TOKEN"] = "abcdef"', 'env["API_TOKEN"] = "[masked]"'),
        ("a.py", 'get("/cb?token=a1b2c3d4")', 'get("/cb?token=[masked]")'),
        ("a.py", "API_TOKEN=abc123def", "API_TOKEN=[masked]"),
        ("a.go", 'apiKey := "abcd1234"', 'apiKey := "[masked]"'),
        ("a.js", f"use('ghp_{'x' * 36}')", "use('[masked]')"),
        ("a.json", '{"client_secret": "abcd"}', '{"client_secret": "[masked]"}'),
        ("a.yml", "  DB_PASSWORD: hunter\r", "  DB_PASSWORD: [masked]\r"),
        ("a.sh", "export MY_TOKEN=abcdef; run", "export MY_TOKEN=[masked]; run"),
        ("a.ini", "url = postgres://app:pw@db/app", "url = postgres://app:[masked]@db/app"),
    ],
)
def test_secrets_in_code_are_masked(path, line, masked):
    assert mask_code(f"before\n{line}\nafter", path) == f"before\n{masked}\nafter"
    assert mask_code(masked, path) == masked


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "connect(token=token, password=args.password, secret=value2, api_key=None)"),
        ("a.py", "token=token"),
        ("a.py", 'SECRET = "secret"'),
        ("a.py", 'API_TOKEN = os.environ["API_TOKEN"]'),
        ("a.py", "API_TOKEN: Final = read()"),
        ("a.py", 'if token == "abc123" or password != "abc123":'),
        ("a.py", 'token = "identifier"'),
        ("a.py", 'PASSWORD = "new_password"'),
        ("a.py", 'url = f"postgres://{user}:{password}@db?token={token}"'),
        ("a.py", 'parser.add_argument("--token", help="Pass --password here")'),
        ("a.py", 'HEADER = "-----BEGIN PRIVATE KEY-----"\nimport os'),
        ("a.ts", 'fetch(url, { credentials: "include", password: string })'),
        ("a.yml", "GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}\nid-token: write"),
        ("a.md", "client = Client(token=token)"),
    ],
)
def test_ordinary_code_is_left(path, line):
    assert mask_code(line, path) == line


@pytest.mark.parametrize("form", ["{}\n", '    "{}\\n"\n', "{}\\n", "  {}\r\n"])
def test_a_private_key_is_masked_line_by_line(form):
    lines = ["-----BEGIN RSA PRIVATE KEY-----", "MIIE" * 16, "nb+/" * 16, "Zm9v==", "-----END RSA PRIVATE KEY-----"]
    masked = [lines[0], "[masked]", "[masked]", "[masked]", lines[-1]]
    assert mask_code("".join(map(form.format, lines)), "a.py") == "".join(map(form.format, masked))


def test_secret_files_are_known_by_name():
    secret = [".env", "api/.env.local", "prod.env", "tls/site.key", "id_ed25519", ".aws/credentials", "secrets.yaml"]
    ordinary = [".env.example", "secrets.py", "credentials.ts", "id_rsa.pub", "keys.py", ".environment", "env/a.py"]
    assert list(filter(is_secret_file, secret + ordinary)) == secret
