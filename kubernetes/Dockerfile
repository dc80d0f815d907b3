# The image of a worker. Build it from the top folder of agentgrid's clone or npm package:
#   docker build -f kubernetes/Dockerfile -t REGISTRY/agentgrid-worker .
FROM node:24-bookworm-slim AS package
COPY . /source
RUN mkdir /package && cd /source && npm pack --ignore-scripts --pack-destination /package

FROM node:24-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git procps ripgrep tmux \
  && rm -rf /var/lib/apt/lists/*

# Add here what your project needs to build and to run its checks.

ARG AGENTS="@anthropic-ai/claude-code @openai/codex @google/gemini-cli"
COPY --from=package /package /package
RUN npm install -g /package/agentgrid-*.tgz $AGENTS && npm cache clean --force

# Kubernetes can tell that a user is not root only by a number.
USER 1000:1000
# agentgrid builds itself on its first run. A pod's HOME starts empty, so that build is kept elsewhere.
ENV XDG_CACHE_HOME=/home/node/.cache
RUN agentgrid --version
