"""Evident secrets: the files that hold them, and how they are masked in commands, messages and code."""

import re

MASK = "[masked]"
SHORTEST_SECRET = 6

_SECRET_FILE = r"""(?ix) (?:^|/) (?:
        \.env (?:[._-][^/]*)? | [^/]*\.env | \.envrc | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|s3cfg)
        | \.dev\.vars | \.git-credentials | \.docker/config\.json | \.kube/config | kubeconfig
        | \.ssh/[^/]+ | \.gnupg/.+
        | id_(?:rsa|dsa|ecdsa|ed25519) (?:[_-][^/.]*)?
        | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate|tfstate\.backup|secret)
        | (?:[^/]*[._-])? (?:secrets?|credentials) \.(?:json|ya?ml|toml|ini|txt|properties)
        | \.?(?:secrets?|credentials) | (?:client_secret|service[_-]?account)[^/]*\.json
    )\Z"""
_TEMPLATE_FILE = r"(?i)[._-](?:example|sample|template|dist)(?:\.\w+)?\Z"
# In these languages a value without quotes is a name or an expression.
_PROGRAM_FILE = (
    r"(?i)\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|rb|php|java|kts?|scala|swift|dart|cs|[ch](?:pp)?|cc|exs?|lua|tf"
    r"|sql)\Z"
)

_SECRET_WORD = r"(?:token|secret|passw(?:or)?d|passphrase|(?:api|access|secret|private)[_-]?key|credentials)"

# Secrets that show by their shape, wherever they stand. In every pattern the first group is kept.
_SHAPES = (
    r"(?i)(authorization['\"]?\s?[:=]\s?['\"]?(?:bearer|basic|token) +)(?!\$)[\w.~+/=-]+",
    # Outside a header, a plain word after "bearer" is prose.
    r"(\b(?i:bearer) +)(?![A-Za-z][a-z-]{0,18}\.?(?![\w.~+/=-]))[\w.~+/=-]{6,}",
    r"(://[^\s:/@]{0,100}:)(?![${%<])[^\s/@]{1,200}(?=@)",
    r"()(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|pypi-|AIza|tp[ap]_)"
    r"(?=[\w-]{0,60}[A-Z\d]|[a-z]{16})[\w-]{16,}",
    r"()\b(?:(?:AKIA|ASIA)[A-Z\d]{16}|(?:npm|hf)_[A-Za-z\d]{30,})\b",
    r"()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
)
# A key's lines may be quoted, indented or joined by a written \n.
_PRIVATE_KEY = (
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)"
    r"((?:[\s\"',+#>]|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment): .*"
    r"|[A-Za-z\d+/=]{16,}|[A-Za-z\d+/=]+(?=(?:\\[rn]|[^\w-]){0,40}---))++)"
)

# A value that starts with $ or ` is code, which a reviewer must see.
_VALUE = r"""(?:\\?"(?![$`])[^"\n]+"|'[^'\n]+'|(?![$`=])[^\s"'`;&|<>(),]+)"""
_NAMED_IN_TEXT = (
    rf"((?P<name>(?i:{_SECRET_WORD}))=)(?!(?:\w+\.)*\w*(?P=name)\b[,)]|(?P=name)(?!\S)){_VALUE}",
    rf"(?i)(--(?:[a-z]{{1,20}}-){{0,3}}{_SECRET_WORD} +)(?!-){_VALUE}",
    rf"""(?i)({_SECRET_WORD}["']: ?["'])[^"'\n]+""",
    rf"(_{_SECRET_WORD.upper()}(?:: | = )){_VALUE}",
)
# A shell word may hold commas, escapes and several quoted parts.
_WORD = rf"""{_VALUE}(?:\\[^"\n]|,(?=\w)|[^\s"'`;&|<>(),\\]|(?<=\\)[;&|<>()]|'[^'\s]*'(?![\w-]))*"""
# Those of one command, which may have quoted separators and go on over several lines.
_ARGUMENTS = r"""(?>"[^"\n]{0,500}"|'[^'\n]{0,500}'|\\\n|[^\n|;&]){0,200}?"""
# These guess, so they are only for text that nobody approves and that is not matched with a plan's checks.
_LIKELY = (
    rf"(?i)((?:\b|_|db)(?:pass|pwd?|auth|pgpassword)=|_key(?:_base)?=|(?-i:[A-Z]PASS=)){_WORD}",
    rf"(?i)(\$(?:env:)?\w{{0,40}}(?:{_SECRET_WORD}|pass|pwd|key) = ){_VALUE}",
    r"""(?i)(["'](?:cookie|(?:proxy-)?authorization): ?+(?:(?:bearer|basic|token) +)?+)(?![$`])[^"'\n]+""",
    rf"(?i)(\b(?:x-[a-z-]{{0,30}}(?:key|auth)|[a-z-]{{0,30}}-(?:token|secret|key)|api-?key|cookie): ?){_VALUE}",
    rf"(\b(?:mysql\w{{0,9}}|mariadb|7z)\b{_ARGUMENTS}\s-p){_WORD}",
    rf"(\b(?:sshpass|login|mongo\w{{0,9}})\b{_ARGUMENTS}\s-p[ =]?){_WORD}",
    rf"(\b(?:(?:redis|valkey)-cli\b{_ARGUMENTS}\s(?:-a|(?i:auth))|(?:sqlcmd|unzip)\b{_ARGUMENTS}\s-P) +){_WORD}",
    rf"""(\bcurl\b{_ARGUMENTS}\s(?:-[a-zA-Z]{{0,5}}[uU]|--(?:proxy-)?user)[ =]?(["'])[^\s:"']{{0,100}}:)"""
    r"(?![$`])(?:(?!\2).)+",
    rf"""(\bcurl\b{_ARGUMENTS}\s(?:-[a-zA-Z]{{0,5}}[uU]|--(?:proxy-)?user)[ =]?[^\s:"']{{0,100}}:)(?!//){_WORD}""",
    rf"""( (?:-u|--user|--auth)[ =]?["']?[^\s:"']{{0,100}}:)(?!\d+\b|//){_VALUE}""",
    rf"(?i)( pass:| -(?:password|storepass|token) |identified by |ConvertTo-SecureString ){_VALUE}",
    rf"(?i)( --(?:[a-z]{{1,20}}-){{0,3}}(?:pass|pwd|oauth2-bearer) +|_secret_access_key +|\bpassword (?='))"
    rf"(?!-){_WORD}",
    # A password may have an @ or a / in it, and a token may stand in the place of the user.
    r"""(://[^\s:/@]{0,100}:)(?![${%<]|\d+/)[^\s"']{1,200}(?=@)""",
    r"(https?://)(?:[\w.~+=-]{8,200}(?=@)|[\w-]{20,200}(?=:[^\s/@]{0,200}@))",
)
# In prose, a word that has both letters and digits.
_SAID = (
    rf"(?i)(\b{_SECRET_WORD}(?: is |: | = )[`'\"]?)(?=[^\s`'\"]{{0,99}}\d)(?=\d{{0,99}}[a-z])"
    r"[^\s`'\"]{5,199}[^\s`'\".,;)]",
)
_NAMED_IN_CODE = (
    rf"""(?im)(?P<name>{_SECRET_WORD})(?P<sign>["']?\]?(?:: ?\w+)? *(?::=|=>|[:=]) *)"""
    r"""(?:[bru]?(?P<quote>["'])(?P<quoted>[^\s"']{4,}+)(?P=quote)"""
    r"""|(?P<bare>[\w.+/~@!#%^*-][\w.+/~@!#%^*=-]{3,}+)(?=[\s"'&;]|$))"""
)
# A template, a path, a setting, or a secret's name rather than its value.
_NO_SECRET = (
    r"(?i)[$%<{]|[.~]*/[a-z_./-]*$|.*(?:\$\{|\{\w*\}|://)|(?:true|false|none|null|write|read|string|required)$"
    rf"|[a-z_.-]*{_SECRET_WORD}[a-z_.-]*(?<!^secret)$"
)


def is_secret_file(path: str) -> bool:
    return bool(re.search(_SECRET_FILE, path)) and not re.search(_TEMPLATE_FILE, path)


def mask_secrets(text: str) -> str:
    """For a command or a message."""
    return _masked(_mask_shapes(text), _NAMED_IN_TEXT)


def mask_eagerly(text: str) -> str:
    """Also what is only likely to be a secret, as after `mysql -p`."""
    return _masked(mask_secrets(text), _LIKELY + _SAID)


def evident_secrets(text: str) -> list[str]:
    """What `mask_eagerly` would mask, less placeholders. A private key is one secret of several lines."""
    keys = (re.findall(r"(?<!\\)[A-Za-z\d+/=]{16,}", key[2]) for key in re.finditer(_PRIVATE_KEY, text))
    found = ["\n".join(lines) for lines in keys if lines]
    for pattern in _SHAPES + _NAMED_IN_TEXT + _LIKELY + _SAID:
        values = (text[each.end(1) : each.end()].strip("\\\"'. ") for each in re.finditer(pattern, text))
        found += [value for value in values if len(value) >= SHORTEST_SECRET and not re.match(_NO_SECRET, value)]
    return [secret for secret in dict.fromkeys(found) if MASK not in secret]


def mask_code(text: str, path: str) -> str:
    """For a file's contents. Every line stays a line, and names and expressions are left for the reviewer to read."""
    is_program = bool(re.search(_PROGRAM_FILE, path))

    def masked(found: re.Match[str]) -> str:
        part = "quoted" if found["quote"] else "bare"
        value, name = found[part], found["name"]
        # A parser has tokens too, and `credentials: "include"` is an option.
        is_word = name.lower() in ("token", "credentials") and not name.isupper() and re.fullmatch(r"\D{,19}", value)
        is_random = found["sign"] == "=" and re.search(r"\d[A-Za-z]+\d|\d{3}", value) and not re.search("[_.]", value)
        is_code = value.lower() == name.lower() or (part == "bare" and is_program and not is_random)
        if is_word or is_code or re.match(_NO_SECRET, value):
            return found[0]
        return text[found.start() : found.start(part)] + MASK + text[found.end(part) : found.end()]

    text = _mask_shapes(text)
    return re.sub(_NAMED_IN_CODE, masked, text)


def _mask_shapes(text: str) -> str:
    text = re.sub(_PRIVATE_KEY, lambda key: key[1] + re.sub(r"(?<!\\)[A-Za-z\d+/=]{2,}", MASK, key[2]), text)
    return _masked(text, _SHAPES)


def _masked(text: str, patterns: tuple[str, ...]) -> str:
    for pattern in patterns:
        text = re.sub(pattern, rf"\1{MASK}", text)
    return text
