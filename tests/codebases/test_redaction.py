import pytest
import tree_sitter
import tree_sitter_java

from tracepin.codebases.redaction import redact

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "q7Zk2mW9xT4bV8nR1cY6"
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ('storePassword "{}"', "android"),
        ("keyPassword '{}'", "password"),
        ('storePassword = System.getenv("KS") ?: "{}"', "hunter"),
        ('storePassword("{}")', "open sesame"),
        ('buildConfigField "String", "API_KEY", "\\"{}\\""', "abcdefgh"),
        ("buildConfigField 'String', 'CLIENT_SECRET', '\"{}\"'", "abcdefgh"),
        ('buildConfigField(\n  "String",\n  "MAPS",\n  "\\"{}\\"",\n)', RANDOM),
        ('manifestPlaceholders["mapsApiKey"] = "{}"', "abcdefgh"),
        ('private const val API_TOKEN: String = "{}"', "abcdefgh"),
        ('val clientSecret: String\n    get() = "{}"', "abcdefgh"),
        ('static final String PASSWORD =\n    "first" +\n    "{}";', "second"),
        ('val password = """\n{}\n"""', "hunter"),
        ('String password = "a\\"{}";', "hunter"),
        ('String password = "my-{}";', "password-1"),
        ('if (password.equals("{}")) {{}}', "hunter"),
        ('mapOf("X-Api-Key" to "{}")', "abcdefgh"),
        ('val body = "{{\\"password\\": \\"{}\\"}}"', "hunter"),
        ('val key = "{}"', RANDOM),
        ('#define APP_SECRET "{}"', "abcdefgh"),
        ('const API_KEY: &str = "{}";', "abcdefgh"),
        ('NSString *authToken = @"{}";', "abcdefgh"),
        ("const apiKey = `{}`;", "abcdefgh"),
        ('<string name="api_key" translatable="false">{}</string>', "abcdefgh"),
        ('<meta-data android:name="geo.API_KEY"\n  android:value="{}" />', "abcdefgh"),
        ('<meta-data android:value="{}" android:name="geo.API_KEY" />', "abcdefgh"),
        ('header("Authorization", "Bearer {}")', RANDOM),
        ('header("Authorization", "Basic {}")', "dXNlcjpwYXNz9w=="),
        ('Credentials.basic("admin", "{}")', "hunter"),
        ('store.load(stream, "{}".toCharArray())', "changeit"),
        ('url = "https://ci:{}@repo.example.com/maven"', "p@ss:word"),
        ('get("https://example.com/v1?q=1&api_key={}")', "abcdefgh"),
        ("// {}", "AIza" + RANDOM * 2),
        ('use("{}")', "AKIA" + "A1B2" * 4),
        ('use("{}")', "ghp_" + RANDOM * 2),
        ('use("{}")', "sk-" + RANDOM * 2),
        ('use("{}")', f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        (f"/*\n{BEGIN}\n{RANDOM * 3}\n{{}}\n{END}\n*/", "Qw=="),
        (f'val pem = """{BEGIN}\n{{}}\n' + "// filler\n" * 2000, RANDOM * 3),
    ],
    ids=lambda value: value[:30],
)
def test_a_secret_is_removed_and_lines_keep_their_numbers(line, secret):
    text = f"İ\n{line.format(secret)}\nlast"
    redacted, lines = redact(text)
    assert secret not in redacted
    pairs = enumerate(zip(text.split("\n"), redacted.split("\n"), strict=True), start=1)
    assert lines == {number for number, (before, after) in pairs if before != after}


@pytest.mark.parametrize(
    "line",
    [
        'Trace.beginSection("Auth.refreshToken")',
        'Trace.beginSection("token=" + token + " password=" + password + ".")',
        'trace("load password", "from disk") { load() }',
        'const val TRACE_LOAD_TOKEN = "LoadSession"',
        'const val LOAD_PASSWORD = "Vault.loadPassword"',
        'const val KEY_TOKEN = "auth_token"',
        'const val PREF_PASSWORD = "pref_password"',
        'val cacheKey = "home_feed_v2"',
        'val renderPass = "shadows"',
        'val password = prefs.getString("password", "")',
        'val password = "${env("PASSWORD")}"',
        "val token = lexer.nextToken()",
        'storePassword System.getenv("STORE_PASSWORD")',
        'buildConfigField "String", "BASE_URL", "\\"https://example.com/v2\\""',
        'header("Authorization", "Bearer $token")',
        'get("https://example.com:8080/a@b?key=$key")',
        '<string name="password">Password</string>',
        '<string name="wrong_password">That was not right</string>',
        f'pem.replace("{BEGIN}", "").replace("{END}", "")',
        'load("task-scheduler-background-queue")',
    ],
)
def test_ordinary_code_and_labels_are_left_alone(line):
    assert redact(line) == (line, frozenset())


def test_redacted_code_still_parses():
    text = f'''class Keys {{
      String pem = new StringBuilder("{BEGIN}\\n")
          .append("{RANDOM * 3}\\n" + "{RANDOM}==\\n")
          .append("{END}").toString();
      String password = "a\\"b", token = "{RANDOM}";
      String secret = "\\"";
      String dbPassword = "ends in \\\\";
      char key = 'k';
    }}'''
    redacted, _ = redact(text)
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_java.language()))
    assert RANDOM not in redacted
    assert not parser.parse(redacted.encode()).root_node.has_error


def test_a_long_run_of_blanks_after_a_name_is_passed():
    blanks = " " * 20_000
    text = f'val token:{blanks}? and\nval password:{blanks}String = "hunter"'
    assert redact(text) == (text.replace("hunter", "[REDACTED]"), {2})
