# From the repository root: docker build -f deploy/Dockerfile -t suncly .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
# Fetch the Go that go.mod asks for, if the image has an older one.
ENV GOTOOLCHAIN=auto CGO_ENABLED=0
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w" -o /image/usr/local/bin/suncly ./cmd/suncly \
    && install -D -m 0644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
    && install -d -m 1777 /image/tmp /image/var/tmp \
    && install -d -m 0700 -o 65532 -g 65532 /image/var/lib/suncly

FROM scratch
COPY --from=build /image /
ENV SUNCLY_HOME=/var/lib/suncly
USER 65532:65532
WORKDIR /var/lib/suncly
ENTRYPOINT ["/usr/local/bin/suncly"]
CMD ["--help"]
