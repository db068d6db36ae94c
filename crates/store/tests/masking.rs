use hayward_store::mask::Masker;
use serde_json::{Value, json};

/// What stands between `«` and `»` must be masked, and nothing else.
const CASES: &str = r#"
got «hunter2hunter2». and «pg-Pw-in-env» and «/wJalrXUtnFEMI7K7MDENGbPxRfiCYzEXAMPLEKEY»
«s3cr3t-value», «with a space» and «url-pw-77» in testing, C.UTF-8
postgres is enabled; git config credential.helper; /run/agent/ssh.sock; the password
é «ghp_a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1» é
printf 'a\n«ghp_a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1a1»' ?q=%20«AKIAIOSFODNN7EXAMPLE»
API_KEY=«abcdefgh» PGPASSWORD=«p@ss=word» MYSQL_PWD=«swordfish» make
export DB_PASSWORD="«correct horse battery»" && go
deploy --token «abc123def» --password=«swordfish» --api-key '«swordfish»'
{"apiKey": "«abcdefgh»", "client_secret":"«s3cr3t!»", "name": "abcdefgh"}
password: «swordfish»
aws_secret_access_key = «wJalrXUtnFEMI/K7MDENG/bPxRfiCY»
const accessToken = '«abc.def.ghi»';
It parses `password=«swordfish»` too，密码 PASSWORD=«swordfish»，不要外传
curl -H 'Authorization: Bearer «abc.def.ghi»' -H "X-Api-Key: «a1b2c3d4»" -u me:«swordfish» x
Authorization: Basic «dXNlcjpwYXNz»
Cookie: «session=a1b2c3d4e5f6»
https://example.com/?key=«abcdefgh»&page=2
postgres://app:«pw»@db/x https://«a1b2c3d4e5f6a7»@example.com ssh://git@example.com
mysql -u root -p«swordfish» db
got «eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl».
«-----BEGIN PRIVATE KEY----- MIIabc »-----END PRIVATE KEY----- -----BEGIN CERTIFICATE-----
Send Bearer tokens. Use the --token option. The password: required by all.
sorted(x, key=lambda y: y) TOKEN=$TOKEN KEY_FILE=server.pem SSH_KEY=~/.ssh/id_ed25519
f(sort_key=created_at, token=self.token, api_key=api_key, auth=Basic(user), secret=env["X"])
let token = next_token(); password: String, token: Option<Token2>, Token::Semicolon
if token == "abcdef" { key: "user-name", credentials: "include", "password": "Enter a password" }
ASIA_PACIFIC_REGION_NAME sk-fading-circle-container-item-12 hf_hub_download_with_retry_and_cache_v2
["http://localhost:3000","me@example.com"] postgres://app:${PASSWORD}@db max_tokens=100000
mkdir -pv folder; docker run -u nobody:nogroup; TOKEN_TYPE=refresh
"#;

fn masker() -> Masker {
    let env = [
        ("MY_TOKEN", "hunter2hunter2"),
        ("PGPASSWORD", "pg-Pw-in-env"),
        ("AWS_SECRET_ACCESS_KEY", "/wJalrXUtnFEMI7K7MDENGbPxRfiCYzEXAMPLEKEY"),
        ("DATABASE_URL", "postgres://app:url-pw-77@db/x"),
        ("ODD_SECRET", r#"qu"ote\d"#),
        ("LANG", "C.UTF-8"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("BASIC_AUTH", "enabled"),
        ("GIT_CONFIG_KEY_0", "credential.helper"),
        ("SSH_KEY", "/run/agent/ssh.sock"),
    ];
    let mut masker = Masker::new(&env.into_iter().collect());
    masker.add_file(
        "# note\nDB_PASSWORD=s3cr3t-value # ours\nexport PASS='with a space'\nMODE=testing\n",
    );
    masker
}

fn cases() -> impl Iterator<Item = (String, String)> {
    CASES.lines().map(|case| {
        let parts = case.split(['«', '»']).enumerate();
        let masked = parts.map(|(at, part)| if at % 2 == 0 { part } else { "[masked]" });
        (case.replace(['«', '»'], ""), masked.collect())
    })
}

#[test]
fn masks_each_kind_of_secret_and_nothing_else() {
    let masker = masker();
    for (text, masked) in cases() {
        assert_eq!(masker.mask(&text), masked);
        assert_eq!(masker.mask(&masked), masked, "masked twice");
    }
}

#[test]
fn a_line_of_json_loses_its_secrets_and_stays_json() {
    let masker = masker();
    let odd = (r#"a qu"ote\d b"#.to_owned(), "a [masked] b".to_owned());
    for (text, masked) in cases().chain([odd]) {
        let line = json!({"text": format!("first\n{text}\nlast"), "to": "a@b"}).to_string();
        let read: Value = serde_json::from_str(&masker.mask(&line)).unwrap();
        assert_eq!(read["text"], format!("first\n{masked}\nlast"));
    }
    let mut object = json!({"password": "swordfish", "key": "user-name"});
    masker.mask_json(&mut object);
    assert_eq!(object, json!({"password": "[masked]", "key": "user-name"}));
}

#[test]
fn only_what_is_certain_is_a_ground_for_refusal() {
    let certain = |text: &str| masker().certain_secret(text);
    assert_eq!(certain(&format!("ghp_{}", "a1".repeat(18))), Some("an access token"));
    assert_eq!(certain("API_KEY=abcdefgh ASIA_PACIFIC_REGION_NAME AKIAIOSFODNN7EXAMPLE"), None);
}

#[test]
fn any_mix_of_labels_and_signs_can_be_masked() {
    let pieces = "TOKEN|key|Bearer |=|:| |\"|'|\\|n|%2|é|密|://|@|curl |-u |mysql |-p|--|a1b2c3d4|eyJ|.|\
        -----BEGIN |PRIVATE KEY-----|Authorization: |[3|m";
    let (pieces, masker): (Vec<_>, _) = (pieces.split('|').collect(), masker());
    let mut rng = fastrand::Rng::with_seed(9);
    for _ in 0..5_000 {
        let text: String = (0..12).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        assert!(!masker.mask(&format!("{text} hunter2hunter2")).contains("hunter2"), "{text}");
    }
}
