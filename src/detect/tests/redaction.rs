use super::{expand, nested};
use crate::detect::Redactor;

#[test]
fn a_long_token_keeps_its_prefix_and_its_end() {
    let key = expand("sk_live_{b62:30}9f2c", 1);
    assert_eq!(Redactor::default().redact(&format!("KEY={key} ./run")), "KEY=sk_live_…9f2c ./run");
}

#[test]
fn short_and_weak_values_show_nothing() {
    let redactor = Redactor::default();
    for (context, template) in [
        ("id VALUE", "AKIA{b32:16}"),
        ("cut off: VALUE", "ghp_{b62:19}7"),
        ("PGPASSWORD=VALUE psql -U postgres", "postgres"),
        ("login --password VALUE", "hunter"),
        ("password: VALUE", "letmein"),
        ("the password is VALUE.", "hunter2"),
        ("git push https://VALUE@git.internal/shop.git", "{hex:40}"),
        ("psql postgres://app:VALUE@db/shop", "app"),
        ("curl -u admin:VALUE https://ci.internal", "admin"),
        ("./deploy -u bob:VALUE prod", "hunter2"),
        ("skopeo copy --src-creds=bob:VALUE a b", "{b62:20}"),
        ("tool -u bob+ci@shop.test:VALUE&& ls", "{b62:12}"),
        ("tool -u \":VALUE\" sync", "my Heron99"),
        ("wget --user=bob:VALUE", "correcthorse"),
        ("mysql -u root -pVALUE shop", "root"),
    ] {
        let expected = context.replace("VALUE", "[redacted]");
        assert_eq!(redactor.redact(&context.replace("VALUE", &expand(template, 1))), expected);
        assert_eq!(redactor.redact(&expected), expected);
    }
}

#[test]
fn ordinary_text_stays_as_it_is() {
    for template in [
        "git push origin fix/token-refresh:main && git show {hex:40}",
        "fingerprint {hex:16}",
        "afterrun scrub --secret {hex:16}",
        "secret: {hex:16}",
        "ssh://git@git.internal:2222/shop.git",
        "git@github.com:shop/auth.git",
        "pytest tests/test_auth.py::test_password -k token",
        "src/auth/token.rs:12:5",
        "fix(auth): reject an expired token",
        "invalid token: expired",
        "all tests pass: 31",
        "--- PASS: TestLogin2Factor (0.01s)",
        "the password is wrong",
        "docker login --password-stdin registry.internal",
        "mkdir -p build && docker run -u 1000:1000 image",
        "docker run --user node:node image && git diff -u HEAD:src/a1.rs",
        "git diff -u HEAD:Makefile && probe -u localhost:8080/health && mvn -U versions:display-updates",
        "export GITHUB_TOKEN=$TOKEN",
    ] {
        let text = expand(template, 1);
        assert_eq!(Redactor::default().redact(&text), text);
    }
}

#[test]
fn a_learnt_value_is_masked_without_context() {
    let (value, mut redactor) = (expand("{b62:31}7", 1), Redactor::default());
    redactor.learn(nested(&format!("SESSION_SECRET={value}\nDB_PASSWORD=postgres\n"), 2).as_bytes());
    redactor.learn_variable("ADMIN_PASSWORD", "heron 4 Lamp!");
    let (head, tail) = value.split_at(20);
    for copy in [&value, &value.to_lowercase(), head, &format!("{head}\n  12 | {tail}"), "heron 4 Lamp!"] {
        assert_eq!(redactor.redact(&format!("ran {copy}, on postgres")), "ran [redacted], on postgres");
    }
}

#[test]
fn a_value_given_away_in_one_place_is_masked_in_the_rest_of_the_text() {
    let text = expand("{b62:20}", 1);
    let text = format!("API_TOKEN={text} check {text}");
    assert_eq!(Redactor::default().redact(&text), "API_TOKEN=[redacted] check [redacted]");
}
