FROM debian:bookworm-slim
WORKDIR /app
COPY imports.txt ./
