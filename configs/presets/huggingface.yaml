about: Downloads models and data sets from the Hugging Face Hub, but does not upload.
allow:
  - GET,HEAD huggingface.co
  - POST huggingface.co/api/*/*/*/paths-info/**  # a listing, although it is a POST
  - POST huggingface.co/api/*/*/paths-info/**    # for names without an owner, such as gpt2
  - POST huggingface.co/**/git-upload-pack       # git clone
  - POST huggingface.co/**/info/lfs/objects/batch
  - GET,HEAD datasets-server.huggingface.co
  - GET,HEAD hf.co
  - GET,HEAD *.hf.co  # storage and CDNs, whose names keep changing
tokens:
  HF_TOKEN:
    from: {file: ~/.cache/huggingface/token}  # if the variable is not set
    hosts: [huggingface.co]
env:
  HF_TOKEN_PATH: "{home}/.cache/huggingface/no-token"  # it stops at a token file that it cannot read
  HF_UPDATE_DOWNLOAD_COUNTS: "0"  # or each data set is announced to a bucket on S3
  HF_HUB_DISABLE_TELEMETRY: "1"
  HF_HUB_DISABLE_UPDATE_CHECK: "1"
  HF_XET_TELEMETRY_ENABLED: "false"
