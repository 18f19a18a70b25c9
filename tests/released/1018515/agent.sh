#!/bin/bash
# Asks the model once, and puts its reply in place of the stub. This file's digest is part of each stored run's key.
request="{\"messages\": [{\"role\": \"user\", \"content\": \"$METHODGEN_INSTRUCTION\"}]}"
request=${request//\"TODO\"/}
IFS=: read -r host port <<<"$(cut -d/ -f3 <<<"$OPENAI_BASE_URL")"
exec 3<>"/dev/tcp/$host/$port"
printf 'POST /%s/chat/completions HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s' "${OPENAI_BASE_URL#*//*/}" ${#request} "$request" >&3
body=$(sed -n 's/.*"content": "\([^"]*\)".*/\1/p' <&3)
sed -i "s|throw new Unsupported.*|$body|" "$METHODGEN_FILE"
