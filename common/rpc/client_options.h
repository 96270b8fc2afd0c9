// The options of every command that calls a service.
#pragma once

#include "common/http/endpoint.h"
#include "common/options/command_line.h"

namespace spherepow {

// AddClientTlsOptions adds --tls-ca, --tls-cert, --tls-key and --tls-server-name.
inline void AddClientTlsOptions(Options all, ClientOptions* client) {
  Options options = all.Group("TLS");
  options.Add("--tls-ca", &client->tls.ca, "The authorities that sign the server's certificate")
      .Value("PEM");
  options.Add("--tls-cert", &client->tls.cert, "This client's certificate chain").Value("PEM");
  options.Add("--tls-key", &client->tls.key, "Its private key").Value("PEM");
  options
      .Add("--tls-server-name", &client->server_name,
           "The name in the server's certificate, if that is not its HOST")
      .Value("NAME");
}

// AddClientOptions adds the TLS options, and --server.
inline void AddClientOptions(Options options, ClientOptions* client) {
  options.Add("--server", &client->server, "The service to call").Value("HOST:PORT");
  AddClientTlsOptions(options, client);
}

}  // namespace spherepow
