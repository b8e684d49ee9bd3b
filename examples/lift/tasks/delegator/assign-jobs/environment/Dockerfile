FROM debian:bookworm-slim
WORKDIR /app
COPY agents.txt jobs.txt ./
