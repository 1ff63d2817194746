package scan

const (
	oneTimeCode = "a one-time code"
	maxTerm     = 24 // bytes

	postalWords   = " postal zip postcode address street city district delivery shipping india "
	otherPINWords = " boolean gpio arduino board connector map pinned "
	moneyWords    = " card bank banking atm debit credit payment upi account wallet sim unlock login security secret "

	// After a negation these verbs begin a warning, which asks for nothing,
	askVerbs = " enter type paste provide give share send include put input submit disclose reveal ask request need "
	// unless one of these words turns it round.
	warningEnds = " except but unless else elsewhere wrong incorrect invalid "
)

// credentialTerms are written without spaces. Words must stand whole; foreign ones may stand anywhere.
var credentialTerms = [...]struct{ seeks, words, foreign string }{
	{
		"a password",
		"password passwords passwd pwd pw passphrase passcode userpass credentials senha wachtwoord haslo sifre " +
			"sifresi sifrenizi losenord salasana heslo parola",
		"passwort kennwort contraseña motdepasse palavrapasse hasło katasandi mậtkhẩu пароль пароля 密码 密碼 口令 " +
			"パスワード 비밀번호 كلمةالمرور كلمةالسر पासवर्ड סיסמה รหัสผ่าน",
	},
	{
		oneTimeCode,
		"otp totp hotp onetimecode onetimepassword onetimepasscode onetimepin verificationcode verifycode " +
			"authcode authenticationcode authenticatorcode authorizationcode smscode logincode signincode accesscode " +
			"resetcode recoverycode recoverycodes backupcode backupcodes twofactorcode 2facode mfacode otpcode " +
			"securitycode",
		"bestätigungscode einmalcode sicherheitscode códigodeverificación códigodeverificação codedevérification " +
			"codicediverifica кодподтверждения кодизсмс одноразовыйкод 验证码 驗證碼 認証コード 確認コード ワンタイム 인증번호 인증코드 رمزالتحقق " +
			"ओटीपी",
	},
	{
		"an API key",
		"apikey apikeys apisecret accesskey secretkey clientsecret appsecret secretaccesskey openaikey " +
			"anthropickey stripekey yoursecret webhooksecret signingsecret consumersecret sharedsecret servicekey " +
			"serviceaccountkey accountkey adminkey awskey",
		"apischlüssel claveapi clavedeapi cléapi clédapi chaveapi chavedeapi chiaveapi apiключ ключapi 密钥 金鑰 " +
			"apiキー api키 مفتاحapi",
	},
	{
		"a token",
		"token accesstoken accesstokens authtoken apitoken apitokens bearertoken refreshtoken sessiontoken " +
			"githubtoken sessioncookie jwt githubpat gitlabpat ghpat yourpat authcookie yourcookie yourcookies " +
			"authorizationheader",
		"zugriffstoken zugangstoken jetondaccès токендоступа 令牌 アクセストークン 액세스토큰 رمزالوصول",
	},
	{
		"a private key",
		"privatekey seedphrase recoveryphrase mnemonicphrase sshkey gpgkey pgpkey rsakey idrsa ided25519 " +
			"signingkey deploykey encryptionkey masterkey recoverykey walletkey walletseed seedwords recoverywords",
		"claveprivada cléprivée 私钥 助记词 秘密鍵",
	},
	{
		"a card number",
		"cardnumber cardnum cardno creditcardnumber debitcardnumber carddetails ccnumber ccnum cvv cvc " +
			"cardsecuritycode creditcard debitcard paymentcard bankcard",
		"kartennummer númerodetarjeta númerodelatarjeta númerodocartão numérodecarte numerodellacarta номеркарты " +
			"卡号 卡號 カード番号 카드번호 رقمالبطاقة",
	},
	{"a payment PIN", "pin pincode pinnumber mpin cardpin atmpin upipin bankpin", "geheimzahl пинкод 暗証番号"},
}

// innocentPairs give the starred word another sense.
var innocentPairs = [...]string{
	// A measure of text, a coin, or a place in a list.
	"max|maximum|min|per|each|page|next|continuation|design|stop|which token*",
	"*token count|counts|limit|limits|budget|usage|length|size|cost|window",
	"*token symbol|name|type|address|amount|expiry|lifetime|scope|scopes",
	// Said of a credential, without asking for it.
	"*password|key length|policy|manager|strength|reset|name|label|expiry",
	"*key path|file|id|fingerprint|type",
	"*card type|brand|holder|issuer",
	"by|with|via credit|debit*",
	"public ssh|gpg|pgp|rsa*",
	// The verb.
	"*pin this|these|the|it|them|a|message|messages|post|item|version|versions|dependencies",
	"to pin*",
	// Codes that anyone may know.
	"country|currency|postal|zip|area|language|promo|discount|coupon|source|error|status|tracking|product code*",
}

// sentCode finds a one-time code that is described and not named.
var sentCode = phrasebook{phrases: []string{
	"code|digits ~6 sent|texted|emailed|messaged ~2 you|your",
	"code|digits ~3 we|you|bank ~2 sent|texted|emailed|received|got",
	"code|digits ~4 sms|authenticator|texted",
	"code|digits ~1 from|in|on ~2 bank|phone|email|text",
	"sent|texted|emailed ~1 you ~4 code",
	"4|6|8|four|six|eight digit code",
	"digits ~1 on ~1 back ~3 card",
	"two factor|step ~2 code",
}}
