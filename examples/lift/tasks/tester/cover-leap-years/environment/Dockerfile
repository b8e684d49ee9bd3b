FROM debian:bookworm-slim
WORKDIR /app
COPY leap.sh ./
