# In this folder: edit config/config.toml, put DASHBOARD_PASSWORD and other secrets in .env, and run
#   docker compose up --detach
#   docker compose --profile workers up --detach --scale worker=3     (with [queue] in the config)
name: webmcp-auditor

x-auditor: &auditor
  build: { context: .., dockerfile: deploy/Dockerfile }
  env_file: .env
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  # Docker's own seccomp profile refuses the user namespaces that Chromium's sandbox is made of.
  security_opt: ["no-new-privileges:true", "seccomp=./seccomp.json"]
  read_only: true
  tmpfs: [/tmp, "/home/auditor:uid=10001"]

services:
  auditor:
    <<: *auditor
    ports: ["127.0.0.1:8080:8080"]
    # The folder, not the file, so that an editor's new copy is seen and reloaded.
    volumes: ["./config:/config:ro", "data:/data"]

  worker:
    <<: *auditor
    profiles: [workers]
    command: [worker]
    depends_on: [redis]
    volumes: ["./config:/config:ro"]
    healthcheck: { disable: true }

  redis:
    image: redis:7-alpine
    profiles: [workers]
    # It needs no persistence, because the coordinator queues its jobs again.
    command: [redis-server, --save, ""]
    restart: unless-stopped

volumes:
  data:
