# For those who have Docker. From the root of the checkout:
#   docker build -f deploy/Dockerfile --target agent -t flotilla-agent:0.1.0 .
#   docker build -f deploy/Dockerfile --target hub -t flotilla-hub:0.1.0 .
# The images are those of make images, but this hub also has svn.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETARCH
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -buildvcs=false -ldflags='-s -w -buildid=' -o /out/ \
    ./hub/cmd/flotilla-hub ./agent/cmd/flotilla-agent

FROM scratch AS agent
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/flotilla-agent /
USER 65532:65532
ENTRYPOINT ["/flotilla-agent"]

FROM debian:stable-slim AS hub
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates subversion && rm -rf /var/lib/apt/lists/* && \
    useradd --uid 65532 --no-create-home flotilla
COPY --from=build /out/flotilla-hub /
USER 65532:65532
ENTRYPOINT ["/flotilla-hub"]
