# The images of docs/engines.md. From the project's root:
#   docker build -f docker/Dockerfile --target cuda -t spherepow:0.3.0-cuda .
#   docker build -f docker/Dockerfile --target cpu -t spherepow:0.3.0-cpu .

# Debian or Ubuntu.
ARG BUILD_IMAGE=debian:12-slim
# Any image with a shell, and glibc 2.28 or later. In Gonka mode, `helm test` also needs bash.
ARG RUNTIME_IMAGE=debian:12-slim

FROM ${BUILD_IMAGE} AS toolchain
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates curl tini \
 && rm -rf /var/lib/apt/lists/*
WORKDIR /src
ENV SPHEREPOW_DEPS=/deps
COPY scripts/environment.sh scripts/install-packages scripts/setup scripts/
COPY environment.yml ./
# No image has the torch engine, and none needs what only the tests use.
RUN sed -i -E '/- (libtorch|gtest|python|grpcio|protobuf)=/d' environment.yml && scripts/setup
# With this cache, a rebuild compiles only what has changed.
RUN apt-get update && apt-get install --yes --no-install-recommends ccache
ENV CCACHE_DIR=/ccache CCACHE_DEPEND=1 \
    CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER=ccache

FROM toolchain AS build-cpu
COPY . .
RUN --mount=type=cache,target=/ccache scripts/package --archive-only -DSPHEREPOW_CUDA=OFF
RUN mkdir /package && tar -xf build-package/spherepow-*-cpu.tar.gz -C /package --strip-components=1

FROM toolchain AS build-cuda
RUN SPHEREPOW_NEED_CUDA=1 scripts/setup
COPY . .
RUN --mount=type=cache,target=/ccache scripts/package --archive-only
RUN mkdir /package && tar -xf build-package/spherepow-*-cuda*.tar.gz -C /package --strip-components=1

FROM ${RUNTIME_IMAGE} AS runtime
LABEL org.opencontainers.image.title=spherepow
# The journal goes to /var/lib/spherepow unless --data-dir says otherwise. Nothing else is written.
ENV PATH=/opt/spherepow/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
    XDG_STATE_HOME=/var/lib \
    SSL_CERT_FILE=/opt/spherepow/share/spherepow/ca-certificates.crt
COPY --from=toolchain /etc/ssl/certs/ca-certificates.crt /opt/spherepow/share/spherepow/
COPY --from=toolchain /usr/bin/tini-static /opt/spherepow/bin/tini
RUN install -d -o 65532 -g 65532 /var/lib/spherepow
WORKDIR /var/lib/spherepow
USER 65532:65532
# Linux drops a signal to process 1 that has no handler yet. tini passes every signal on.
ENTRYPOINT ["tini", "--"]
CMD ["spherepow", "--help"]

FROM runtime AS cpu
COPY --from=build-cpu /package /opt/spherepow

FROM runtime AS cuda
# The driver comes from the host, and some clusters mount it outside the loader's path. Leaving
# NVIDIA_VISIBLE_DEVICES unset keeps a container from seeing GPUs that it did not ask for. With
# SPHEREPOW_DEVICE, a service that was given no GPU fails, and does not work on the CPU unnoticed.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    SPHEREPOW_DEVICE=cuda \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64
COPY --from=build-cuda /package /opt/spherepow
