tls: {mode: secret, serverSecret: our-servers, clientSecret: our-client}
