name: stickbreaker

services:
  stickbreaker:
    build: ..
    image: stickbreaker:0.1.0
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped
    stop_grace_period: 340s
    environment:
      - STICKBREAKER_API_KEY
    deploy:
      replicas: 2
      resources:
        limits:
          cpus: "2"
          memory: 2g

  nginx:
    image: nginx:stable-alpine
    restart: unless-stopped
    stop_signal: SIGQUIT  # nginx then finishes the replies in flight
    stop_grace_period: 340s
    ports:
      - "127.0.0.1:8000:8080"
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      stickbreaker:
        condition: service_healthy
        restart: true
