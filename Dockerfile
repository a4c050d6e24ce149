# "make images" builds the same programs into images without Docker.
#   docker build --target oharness --build-arg VERSION=v1.0.0 -t oharness .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -tags=grpcnotrace \
    -ldflags="-s -w -X github.com/oharness/oharness-operator/internal/version.stamped=$VERSION" -o /out/ ./cmd/...

FROM gcr.io/distroless/static:nonroot AS base
USER 65532:65532

FROM base AS oharness-operator
COPY --from=build /out/oharness-operator /
ENTRYPOINT ["/oharness-operator"]

FROM base AS oharness-cloud
COPY --from=build /out/oharness-cloud /
ENTRYPOINT ["/oharness-cloud"]

FROM base AS oharness
COPY --from=build /out/oharness /
ENTRYPOINT ["/oharness"]
