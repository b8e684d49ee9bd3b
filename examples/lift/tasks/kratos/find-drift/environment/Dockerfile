FROM debian:bookworm-slim
WORKDIR /app
COPY installed.txt wanted.txt ./
