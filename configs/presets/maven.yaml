about: Downloads from Maven Central, but does not deploy.
allow:
  - GET,HEAD repo.maven.apache.org
  - GET,HEAD repo1.maven.org
caches: ["{cache}/maven"]
env:
  MAVEN_USER_HOME: "{cache}/maven"  # where mvnw keeps Maven itself
append_env:
  MAVEN_OPTS: "-Dmaven.repo.local={cache}/maven/repository"
