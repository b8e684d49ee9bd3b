FROM debian:bookworm-slim
WORKDIR /app
COPY seconds.sh ./
