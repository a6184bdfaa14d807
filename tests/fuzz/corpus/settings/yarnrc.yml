j@név: &word héllo
npmAuthToken: >- # comment
  first
  second
scopes:
  a: {npmAuthIdent: "me:word", npmAlwaysAuth: true}
  b:
    password: *word
    token: !!str &other 'it''s'
    npmAuthToken: "${NPM_TOKEN:-}"
    secret:
next: 1
