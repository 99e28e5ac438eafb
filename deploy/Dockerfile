# From the project's root: docker build -f deploy/Dockerfile -t webmcp-auditor .
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium-headless-shell fonts-liberation tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home auditor \
    && install -d -o auditor /data

COPY pyproject.toml requirements.lock README.md NOTICE.md /source/
COPY auditor /source/auditor
COPY dashboards /source/dashboards
RUN pip install --no-cache-dir --constraint /source/requirements.lock '/source[queue]' && rm -r /source

USER 10001
WORKDIR /data
VOLUME /data
ENV AUDITOR_CONFIG=/config/config.toml AUDITOR_LOG_FORMAT=json
EXPOSE 8080
HEALTHCHECK --interval=1m --start-period=1m \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/healthz', timeout=10)"]
# tini reaps the child processes of a browser that has died.
ENTRYPOINT ["tini", "--", "auditor"]
CMD ["serve"]
