FROM debian:bookworm-slim
WORKDIR /app
COPY change.diff ./
