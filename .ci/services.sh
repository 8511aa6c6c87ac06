# A PostgreSQL and a Redis on loopback that last as long as the shell that calls `start_services`.

# Debian keeps the server off PATH, and a `postgres` that is on it may be a wrapper.
postgres_bin() {
    local initdb newest=
    for initdb in $(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort --version-sort); do
        if [[ -x $initdb ]]; then newest=${initdb%/*}; fi
    done
    echo "$newest"
}

free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# PostgreSQL refuses to run as root.
run_postgres() {
    local command=("$(postgres_bin)/$1" "${@:2}")
    ((EUID != 0)) || command=(setpriv --reuid=postgres --regid=postgres --clear-groups "${command[@]}")
    (cd "$postgres_folder" && "${command[@]}")
}

start_postgres() {
    local port
    port=$(free_port)
    ((EUID != 0)) || chown postgres "$postgres_folder"
    run_postgres initdb --pgdata=data --username=postgres --auth=trust --encoding=UTF8 --locale=C.UTF-8 --no-sync >/dev/null
    run_postgres pg_ctl start --pgdata=data --log=log --wait --silent \
        --options="-c listen_addresses=127.0.0.1 -c port=$port -c unix_socket_directories= -c fsync=off" ||
        { cat "$postgres_folder/log" >&2; return 1; }
    export DATABASE_URL="postgres://postgres@127.0.0.1:$port/postgres"
}

start_redis() {
    local port
    port=$(free_port)
    redis-server --bind 127.0.0.1 --port "$port" --dir "$redis_folder" --save "" >"$redis_folder/log" &
    redis_pid=$!
    export CELERY_BROKER_URL="redis://127.0.0.1:$port/0"
    for _ in {1..300}; do
        if grep --quiet --no-messages "Ready to accept connections" "$redis_folder/log"; then return; fi
        sleep 0.1
    done
    cat "$redis_folder/log" >&2
    return 1
}

stop_services() {
    if [[ -n ${redis_pid:-} ]]; then kill "$redis_pid" && wait "$redis_pid" || true; fi
    if [[ -e $postgres_folder/data/postmaster.pid ]]; then
        run_postgres pg_ctl stop --pgdata=data --mode=immediate --silent || true
    fi
    rm -rf "$postgres_folder" "$redis_folder"
}

start_services() {
    # Not under TMPDIR, which the postgres user may be unable to enter.
    postgres_folder=$(mktemp -d /tmp/pitbook-postgres.XXXXXX)
    redis_folder=$(mktemp -d)
    trap stop_services EXIT
    start_postgres
    start_redis
}
