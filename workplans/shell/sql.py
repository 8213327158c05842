"""Whether the statements given to a database's client only read."""

import re

from workplans.shell.options import Call
from workplans.shell.values import Unproven, quote

# No comments, escapes or odd quotes, so that every database finds the same strings in it.
PLAIN = re.compile(r"""(?:'[ -&(-\[\]-~]*+'|"\w++"|`\w++`|(?!--|/\*)[\w ,.*()<>=!+\-/%:|])++""", re.ASCII)
STRING = re.compile(r"'[^']*'")
STARTS = re.compile(r"(?i)(explain (analyze |query plan )?)?select |show |(describe|desc) [\w.`]+$")
WRITING_WORDS = re.compile(r"(?i)(?<![a-z_])(into|update|share|lock|next|nextval|procedure)\b")
BEFORE_PARENTHESIS = re.compile(r"""([\w."`]++) *\(""")
PURE = set(
    """select from join on where and or not in exists as by over using having when then else any all distinct filter
    count sum min max avg round abs length lower upper coalesce nullif cast substr substring concat date now date_trunc
    extract version database current_database pg_size_pretty pg_database_size pg_relation_size pg_total_relation_size
    """.split()  # noqa: SIM905
)
# What each client takes besides SQL.
OWN_COMMANDS = {
    "psql": re.compile(r'\\(d[a-zA-Z]{0,2}\+?|l\+?|conninfo|x)( [\w.*"]+)?'),
    "sqlite3": re.compile(
        r"(?i)\.(tables|schema|indexes|indices|dump)( \w+)?|pragma (table_info|index_list|foreign_key_list)\(\w+\);?"
    ),
}
# Even with -readonly, SQLite leaves two files beside a database in WAL mode.
IMMUTABLE = re.compile(r"file:[-\w./~:]+\?(mode=ro&)?immutable=1")


def check_sql(call: Call) -> None:
    statements = call.values("-c", "--command", "-e", "--execute")
    if call.program == "sqlite3":
        database, *statements = call.operands
        if not IMMUTABLE.fullmatch(database):
            raise Unproven("`sqlite3` can leave files beside the database: name it as 'file:PATH?immutable=1'.")
    own = OWN_COMMANDS.get(call.program)
    for text in statements:
        parts = text.strip().removesuffix("\\G").rstrip(";").split(";")
        if not (own and own.fullmatch(text)) and not all(_only_reads(part.strip()) for part in parts):
            raise Unproven(f"{quote(text)} is not a plain `SELECT` or `SHOW`, so it is not known to be read-only.")


def _only_reads(statement: str) -> bool:
    if not (STARTS.match(statement) and PLAIN.fullmatch(statement)):
        return False
    code = STRING.sub("''", statement)
    return not WRITING_WORDS.search(code) and PURE.issuperset(map(str.lower, BEFORE_PARENTHESIS.findall(code)))
