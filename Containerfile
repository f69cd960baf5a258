# quorum with its Ray extra and the pinned agent CLIs, installed by the scripts that CI runs. See docs/hosts.md.
FROM node:24-bookworm-slim

COPY scripts/install-system scripts/install-agents scripts/agent-clis.txt /opt/quorum/scripts/
RUN /opt/quorum/scripts/install-system curl openssh-client procps wget \
    && /opt/quorum/scripts/install-agents /opt/agents \
    && rm -rf /var/lib/apt/lists /root/.npm

COPY . /opt/quorum/source
RUN python3 -m venv /opt/quorum/venv \
    && /opt/quorum/venv/bin/pip install --no-cache-dir --constraint /opt/quorum/source/requirements.txt '/opt/quorum/source[ray]' \
    && install --directory --owner node --group node /lab

ENV PATH=/opt/quorum/venv/bin:/opt/agents/bin:$PATH LANG=C.UTF-8 RAY_USAGE_STATS_ENABLED=0
USER node
WORKDIR /lab
CMD ["quorum", "doctor"]
