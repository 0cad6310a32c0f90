# One team's server. See docs/container.md.
FROM debian:trixie-slim

RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git python3-venv ripgrep \
 && rm -rf /var/lib/apt/lists/*

ARG EXTRAS=anthropic
COPY . /tmp/checkout
RUN python3 -m venv /opt/tracepin \
 && /opt/tracepin/bin/pip install --no-cache-dir --only-binary :all: \
      --constraint /tmp/checkout/requirements.lock "/tmp/checkout[$EXTRAS]" \
 && rm -rf /tmp/checkout

# Mounted checkouts belong to a user of the host, and git reads only its own unless told so.
# libgit2 knows no narrower pattern, such as /src/*.
RUN useradd --uid 10001 --home-dir /data --no-create-home tracepin \
 && install --directory --owner tracepin --group tracepin --mode 700 /data \
 && install --directory /src \
 && git config --system safe.directory '*'

ENV PATH=/opt/tracepin/bin:$PATH \
    TRACEPIN_HOME=/data \
    TRACEPIN_COMPILE_CACHE=/data/engine-cache \
    TRACEPIN_CODEBASE_ROOTS=/src \
    TRACEPIN_FOLDER_PICKER=false
USER tracepin
WORKDIR /data
VOLUME /data
EXPOSE 7345
ENTRYPOINT ["tracepin"]
# It refuses to start without TRACEPIN_API_KEY.
CMD ["serve", "--host", "0.0.0.0", "--port", "7345"]
