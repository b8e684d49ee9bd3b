FROM debian:bookworm-slim
WORKDIR /app
COPY claims.txt latency.csv ./
