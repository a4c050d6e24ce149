package platform

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
)

const noAWSIdentity missingIdentity = "there is no key, and the pod has no workload identity; its ServiceAccount " +
	"needs the annotation eks.amazonaws.com/role-arn, or a Pod Identity association"

// signInToAWS never falls back on the node's role, which every pod of the node would share.
func (c *Cloud) signInToAWS(ctx context.Context, service *tokenService) (credential, error) {
	var source aws.CredentialsProvider
	switch {
	case c.config.AccessKeyID != "":
		return credential{keyID: string(c.config.AccessKeyID), secretKey: string(c.config.SecretAccessKey)}, nil
	case os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "":
		source = c.webIdentity(service)
	case os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != "":
		source = podIdentity(service)
	default:
		return credential{}, noAWSIdentity
	}
	keys, err := source.Retrieve(ctx)
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		if code := refusal.ErrorCode(); code == "IDPCommunicationError" || strings.HasPrefix(code, "Throttling") {
			err = errTryLater // STS gives these the status 400.
		}
	}
	return credential{
		token: keys.SessionToken, keyID: keys.AccessKeyID, secretKey: keys.SecretAccessKey, expires: keys.Expires,
	}, err
}

func (c *Cloud) webIdentity(service *tokenService) aws.CredentialsProvider {
	options := sts.Options{Region: c.config.Region, HTTPClient: service.client(), Retryer: aws.NopRetryer{}}
	if address := os.Getenv("AWS_ENDPOINT_URL_STS"); address != "" {
		options.BaseEndpoint = &address
	}
	file := stscreds.IdentityTokenFile(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"))
	return stscreds.NewWebIdentityRoleProvider(sts.New(options), os.Getenv("AWS_ROLE_ARN"), file)
}

func podIdentity(service *tokenService) aws.CredentialsProvider {
	return endpointcreds.New(os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI"), func(options *endpointcreds.Options) {
		options.HTTPClient = service.nodeClient()
		options.Retryer = aws.NopRetryer{}
		options.AuthorizationTokenProvider = endpointcreds.TokenProviderFunc(func() (string, error) {
			//nolint:gosec // Whoever sets the pod's variables names the file.
			token, err := os.ReadFile(os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"))
			return strings.TrimSpace(string(token)), err
		})
	})
}

func (c *Cloud) signForAWS(request *http.Request, body []byte, with *credential) error {
	keys := aws.Credentials{AccessKeyID: with.keyID, SecretAccessKey: with.secretKey, SessionToken: with.token}
	sum := sha256.Sum256(body)
	return v4.NewSigner().SignHTTP(
		request.Context(), keys, request, hex.EncodeToString(sum[:]), "bedrock", c.config.Region, time.Now())
}
