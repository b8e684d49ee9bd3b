FROM debian:bookworm-slim
WORKDIR /app
COPY events.log ./
