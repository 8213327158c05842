import pytest

from workplans.support.text import mask_secrets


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
    ],
)
def test_other_text_is_left(text):
    assert mask_secrets(text) == text
